"""Brain warps: log-Jacobians, parcels, profiles, weighted degree and parcel-wise tests."""
