"""A contact simulator for soft, stiff and scripted bodies in which nothing ever intersects.

>>> sim = yasps_sim.Simulation("scenes/grasp.yaml", set={"worlds": 4})
>>> sim.parameters["target_force"] = [2, 4, 6, 8]
>>> sim.step(10)
>>> sim.bodies["ball"].center_of_mass.shape
(4, 3)
"""

from yasps_sim import _core
from yasps_sim._errors import InputError, SimulationWarning, SolverError
from yasps_sim._simulation import Simulation, State
from yasps_sim._views import Body, Joint, Parts, Tables, Values

__all__ = [
    "Body",
    "InputError",
    "Joint",
    "Parts",
    "Simulation",
    "SimulationWarning",
    "SolverError",
    "State",
    "Tables",
    "Values",
    "__version__",
]
__version__: str = _core.VERSION
