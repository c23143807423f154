from .gates import register_gate as register_gate
from .io.tables import read_table as read_table
from .learning.comparison import compare_gates as compare_gates
from .learning.comparison import learning_curve as learning_curve
from .learning.imputer import Imputer as Imputer
from .learning.learner import learn as learn
from .network.graph import DependencyNetwork as DependencyNetwork
from .network.loading import load as load
