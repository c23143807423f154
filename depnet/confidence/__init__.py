"""What a table says of its links, whatever the gate: how sure each is, and which way it goes."""

#: A link with this confidence is called sure.
SURE = 0.9
