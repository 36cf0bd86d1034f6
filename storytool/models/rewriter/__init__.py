"""The sketcher and the customizer of *Sketch and Customize*, as published."""
