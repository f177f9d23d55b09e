"""Kohonen's self-organizing map (SOM), as Brockett, Xia and Derrig (1998) apply it to claims."""
