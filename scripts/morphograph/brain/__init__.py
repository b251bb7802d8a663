"""Brain warps: log-Jacobians, parcels, their profiles and what is measured on them."""
