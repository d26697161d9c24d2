#pragma once

#include <string>
#include <vector>

namespace yasps {

// Names an array of a simulation that has a row for each world.
struct ArrayName {
  enum class Of {
    parameter,  // `owner` is a parameter or a table
    state,      // `owner` is an entry of the scene's `state`
    // `quantity` is center_of_mass, velocity, angular_velocity, orientation, contact_force, positions,
    // velocities, vertex_forces or yielded.
    body,
    joint,  // `quantity` is coordinate, velocity or motor_force
    field,  // `quantity` is the field, and `owner` a body
    loss,   // of the scene's `fit`, were the run to end at this frame
  };

  Of of;
  std::string owner;  // a body's name stands for all of its instances together
  std::string quantity = {};
};

// The extents of one world's row. It is empty for a number.
using RowShape = std::vector<int>;

inline std::size_t size_of(const RowShape& shape) {
  std::size_t size = 1;
  for (const int extent : shape) size *= extent;
  return size;
}

}  // namespace yasps
