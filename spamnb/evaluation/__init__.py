"""Measure the filter on labelled mail."""
