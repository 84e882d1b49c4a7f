"""One sparse sum of terms, chosen by marginal likelihood. The verdict, the effects and the predictions ask it."""
