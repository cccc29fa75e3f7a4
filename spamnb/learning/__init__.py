"""From mail to the ledger of learned mails, whose column sums are the counts.

`run` is the one pass over an account or a corpus:

1. `survey` lists the folders, and has `reading` turn each new message into features.
2. `observe` turns what has changed into events, which `spamnb.history` applies.
3. `rules.wanted_class` says which class each mail should have. Start reading there.
4. `update` puts the mail into the ledger under that class, or takes it out.

A correction and Dovecot's hook skip the first step, and report their own event.
"""
