"""The trace formats that are read, and what to tell the owner of a file in any other."""

import re
from pathlib import Path
from typing import NamedTuple

from morphograph.errors import InputError, StrPath, is_machine_fault

TRACE_ENDINGS = (".swc", ".eswc", ".swc.gz", ".eswc.gz", ".swc.txt", ".asc", ".asc.gz", ".h5", ".traces", ".traces.gz")
# How much of a file's start is searched for the signature of its format.
HEAD_BYTES = 8192

_XYZ2SWC = "Convert it to SWC with xyz2swc (neuromorpho.org/xyz2swc)."
_FROM_NEUROLUCIDA = f"Save it from Neurolucida as ASCII (.asc). Or else: {_XYZ2SWC}"
_FROM_NAVIS = "Load it with navis and save it with navis.write_swc."
_FROM_ITS_TRACER = "Export it as SWC from the program that made it."


class OtherFormat(NamedTuple):
    """A format that is not read. `signature` is a pattern that matches from a file's first byte."""

    name: str
    remedy: str
    endings: tuple[str, ...] = ()
    signature: bytes | None = None

    def error(self, path: StrPath, verb: str = "is") -> InputError:
        """The refusal of a file in this format."""
        return InputError(f"{verb} {self.name}, which morphograph does not read as a trace. {self.remedy}", path)


_XML = rb"(\xef\xbb\xbf)?\s*(?=<)"
# The first match counts, so a general format comes after its special cases.
OTHER_FORMATS = (
    OtherFormat("a binary Neurolucida file", _FROM_NEUROLUCIDA, (".dat", ".nrx"), rb".{0,3}V3 MicroBrightField"),
    OtherFormat("Neurolucida XML", _FROM_NEUROLUCIDA, (), _XML + rb".*<mbf\b"),
    OtherFormat("an Imaris file", _XYZ2SWC, (".ims",)),
    OtherFormat("an Amira file", _XYZ2SWC, (".am", ".amiramesh"), rb"# *(AmiraMesh|Avizo) +(3D|ASCII|BINARY)"),
    OtherFormat("NeuroML", _XYZ2SWC, (".cell.nml",), _XML + rb".*<(neuroml|morphml)\b"),
    OtherFormat("a KNOSSOS or webKnossos skeleton", _XYZ2SWC, (".nml", ".nmx", ".k.zip"), _XML + rb".*<things\b"),
    OtherFormat("a NEURON hoc file", _XYZ2SWC, (".hoc",)),
    OtherFormat("a NeuronJ file", _XYZ2SWC, (".ndf",), rb"// NeuronJ Data File"),
    OtherFormat("a Eutectics file", _XYZ2SWC, (".nts",)),
    OtherFormat("a GENESIS cell file", _XYZ2SWC, (".p",)),
    OtherFormat("a NINDS3D file", _XYZ2SWC, (".anat",)),
    OtherFormat("a MATLAB or TREES toolbox file", "Save it with swc_tree of TREES.", (".mtr", ".mat"), rb"MATLAB \d"),
    OtherFormat("a VTK file", _XYZ2SWC, (".vtk", ".vtp"), rb"# vtk DataFile"),
    OtherFormat("an R data file", "Save it with write.neuron of nat, as SWC.", (".rds", ".rda", ".rdata")),
    OtherFormat("a Vaa3D list of files or markers", "Give the .swc or .eswc that belongs to it.", (".ano", ".apo")),
    OtherFormat("a surface mesh", "Skeletonise it, as with skeletor, and save that as SWC.", (".stl", ".obj", ".ply")),
    OtherFormat("a Parquet table", _FROM_NAVIS, (".parquet",), rb"PAR1"),
    OtherFormat("a workbook", "Save it as CSV.", (".xlsx", ".xls", ".ods")),
    OtherFormat("a zip archive", "Unpack it, and give each trace a row of the sheet.", (), rb"PK\x03\x04"),
    OtherFormat("XML of an unknown tracer", _FROM_ITS_TRACER, (), _XML + rb"<[?!\w]"),
    OtherFormat("JSON", _FROM_ITS_TRACER, (), rb'\s*(\[\s*)*\{\s*"'),
)


def refuse_by_signature(path: StrPath, content: bytes) -> None:
    """Raise an InputError if the content starts as one of the other formats does."""
    head = content[:HEAD_BYTES]
    for other in OTHER_FORMATS:
        if other.signature and re.match(other.signature, head, re.DOTALL):
            if not other.endings:  # a container such as zip or XML, of which the ending may say more
                refuse_by_ending(path)
            raise other.error(path)


def refuse_by_ending(path: StrPath, kind: str | None = "swc") -> None:
    """Raise an InputError if the name ends as one of the other formats does, and a trace may be meant."""
    name = Path(path).name.lower().removesuffix(".gz")
    for other in OTHER_FORMATS:
        if kind in (None, "swc") and name.endswith(other.endings):
            raise other.error(path, "is, by its ending,")


def is_morphio_h5(path: StrPath) -> bool:
    """Whether the file is a morphology in HDF5, and not, say, an ANTs transform with the same ending."""
    import h5py

    try:
        with h5py.File(path) as file:
            return ("points" in file and "structure" in file) or "neuron1" in file
    except OSError as error:
        if is_machine_fault(error):
            raise
        return False
