"""From scores to top-k lists and rank counts.

A model hands over a `Ranker`: its training interactions, and a function that writes a few users' scores for
every item. The engine asks for one cache-sized block of users at a time, overwrites the cells that are no
candidates with NaN, and reduces the block to what is kept: the best k items, or for each test item the number
of candidates above it and tied with it. So memory does not grow with users x items, and nothing is sorted.
"""
