"""From mail to the ledger of learned mails, whose column sums are the counts.

`run` is the one pass over an account or a corpus:

1. `survey` lists the folders, and has `reading` turn each new message into features.
2. `gather` makes a `MailState` of all that is known of each mail.
3. `rules.wanted_class` says which class that mail should have. Start reading there.
4. `change` puts it into the ledger under that class, or takes it out.

A mail that the user gives by itself skips the first three: see `correction`.
"""
