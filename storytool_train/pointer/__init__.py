"""Training the ending generator of *From Plots to Endings*."""
