"""Charts that explain one idea of a lesson. `voomkit.plots` exports them."""
