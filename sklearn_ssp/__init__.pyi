# The public names. Type checkers read this file, and so does `__init__.py` at run time.

from .alignment import Alignment as Alignment
from .annotation import Annotation as Annotation
from .errors import GapNotice as GapNotice
from .errors import InputError as InputError
from .errors import Notice as Notice
from .estimators.annealing import EnergyAnnealingPredictor as EnergyAnnealingPredictor
from .estimators.elm import ELMPSOClassifier as ELMPSOClassifier
from .estimators.embedder import ESMEmbedder as ESMEmbedder
from .estimators.family import FamilyConsensus as FamilyConsensus
from .estimators.local import LocalSSClassifier as LocalSSClassifier
from .estimators.per_residue import PerResidue as PerResidue
from .estimators.potentials import ThreadingPotentials as ThreadingPotentials
from .estimators.residue_classifier import ResidueClassifier as ResidueClassifier
from .estimators.residue_regressor import ResidueRegressor as ResidueRegressor
from .estimators.sheet import TwoWindowSheetClassifier as TwoWindowSheetClassifier
from .features import Features as Features
from .features import make_features as make_features
from .model_selection import ClusterKFold as ClusterKFold
from .models import load_model as load_model
from .proteins import read_proteins as read_proteins
from .topology import Helix as Helix
from .topology import Ladder as Ladder
from .topology import Pair as Pair
from .topology import Strand as Strand

__version__: str
