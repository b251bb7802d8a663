"""SWC's type codes, and the names that settings and features give to sets of them."""

UNDEFINED, SOMA, AXON, BASAL, APICAL = range(5)
NEURITES = {"axon": (AXON,), "dendrite": (BASAL, APICAL), "basal": (BASAL,), "apical": (APICAL,)}
