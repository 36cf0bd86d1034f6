"""The ending generator of *From Plots to Endings* (Zhao et al., 2018)."""
