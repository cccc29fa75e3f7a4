"""The public corpus, and the vocabulary of any corpus."""
