"""Peak rates of matrix instructions: one checked product, and a plan for each kind of chip."""
