from .comparison import compare_gates as compare_gates
from .comparison import learning_curve as learning_curve
from .gates import register_gate as register_gate
from .learning import learn as learn
from .network import DependencyNetwork as DependencyNetwork
from .reading import read_table as read_table
from .storage import load as load
