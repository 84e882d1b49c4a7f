"""The pages of the app, and its dialogs."""
