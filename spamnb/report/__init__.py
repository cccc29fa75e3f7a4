"""Decisions and measurements as text, JSON, HTML and headers."""
