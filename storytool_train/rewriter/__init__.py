"""Training the sketcher and the customizer of *Sketch and Customize*."""
