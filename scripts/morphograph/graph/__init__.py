"""ShapeGraph, its normal form, joining of components and storage."""
