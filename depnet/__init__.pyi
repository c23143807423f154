from .network import DependencyNetwork as DependencyNetwork
from .reading import read_table as read_table
