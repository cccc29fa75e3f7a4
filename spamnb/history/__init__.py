"""What has happened to each mail.

    listings, Dovecot's hook, corrections, `sort` ─> events ─> apply(history, event) ─> history

Only `apply` makes a new history. All other code reports events, or reads the result.
"""
