"""New rows to a prediction, its interval, whether it lies outside the data, and what each input adds."""
