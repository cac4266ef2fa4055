"""New rows for a fitted model, at a cost that follows those rows.

An update gathers the users that it touches into a small snapshot, folds the changes into their vectors and those of
the touched items, and puts the snapshot on a stack. Nothing is changed in place, so serving needs no lock.
"""
