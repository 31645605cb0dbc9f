"""From a table and a sample sheet as people have them to aligned, checked ones.

`Counts` and the file readers both come through here, so they behave alike.
"""
