"""A contact simulator for soft, stiff and scripted bodies in which nothing ever intersects.

>>> sim = yasps_sim.Simulation("scenes/chain.yaml", set={"contact.friction": 0.3})
>>> sim.step(10)
"""

from yasps_sim import _core
from yasps_sim._errors import InputError, SimulationWarning, SolverError
from yasps_sim._simulation import Simulation

__all__ = ["InputError", "Simulation", "SimulationWarning", "SolverError", "__version__"]
__version__: str = _core.VERSION
