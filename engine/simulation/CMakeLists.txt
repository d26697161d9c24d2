yasps_library(simulation
  SOURCES bodies/binding.cpp bodies/body_group.cpp bodies/body_model.cpp bodies/body_shape.cpp
          bodies/contact_distance.cpp bodies/history.cpp bodies/instance.cpp bodies/instance_mass.cpp
          bodies/lattice_volume.cpp bodies/saved_frames.cpp bodies/rod_frames.cpp bodies/rod_sections.cpp
          bodies/solid_repair.cpp bodies/yield_pressure.cpp
          constraints/animation_player.cpp
          constraints/attachment_points.cpp constraints/attachment_set.cpp constraints/constraints.cpp
          constraints/coupling_set.cpp constraints/driven_set.cpp
          constraints/handles.cpp constraints/joint_set.cpp constraints/link_set.cpp constraints/pins.cpp
          constraints/ties.cpp constraints/twist_holds.cpp
          contact/contact_energies.cpp contact/contact_model.cpp contact/contact_notes.cpp
          contact/contact_setup.cpp contact/lagged_friction.cpp
          contact/obstacle_set.cpp contact/pair_settings.cpp contact/start_checks.cpp
          context/live_formula.cpp context/model_context.cpp context/parameter_set.cpp
          context/reading_names.cpp
          easing/clearing_shift.cpp easing/crossing_sides.cpp easing/local_pushes.cpp easing/start_easing.cpp
          easing/seating.cpp easing/start_geometry.cpp easing/whole_shifts.cpp
          elements/element_kinds.cpp elements/element_names.cpp elements/element_set.cpp
          elements/rod_names.cpp
          energies/body_energies.cpp energies/energy_check.cpp energies/memory.cpp
          energies/user_primitives.cpp
          edit/state_editor.cpp report/field_report.cpp report/frame_report.cpp report/looks.cpp
          report/readings.cpp
          solver/diagnosis.cpp solver/newton.cpp solver/node_scales.cpp solver/part_traits.cpp
          state/state.cpp time/stepper.cpp time/time_integrator.cpp
          worlds/world_batch.cpp worlds/batch_set.cpp worlds/controller.cpp worlds/saved_values.cpp simulation.cpp
          context/initial_values.cpp elements/quadrature.cpp report/lowest_modes.cpp report/vibrations.cpp
          solids/coarse_solids.cpp solids/material_probe.cpp solids/nodal_pressure.cpp solids/solid_energy.cpp
          solids/solid_formula.cpp solids/volume_split.cpp
          adjoint/backward_pass.cpp adjoint/contact_formulas.cpp adjoint/motion_formulas.cpp
          adjoint/reading_formulas.cpp adjoint/rebound_adjoint.cpp
          worlds/distant_rows.cpp worlds/objective.cpp worlds/setup_differences.cpp worlds/world_set.cpp
          fit.cpp gradient.cpp recording.cpp
  KERNELS bodies/bulk_motion.cpp bodies/carried_vertices.cpp bodies/history_kernels.cpp bodies/impulse_ledger.cpp
          constraints/animation_kernels.cpp constraints/yielding.cpp
          constraints/script_kernels.cpp constraints/tie_kernels.cpp contact/contact_kernels.cpp
          contact/friction_kernels.cpp contact/impact_stiffness.cpp contact/load_kernels.cpp contact/stiffness_kernels.cpp
          solver/convergence.cpp solver/direction.cpp solver/island_set.cpp solver/line_search.cpp
          solver/exact_step.cpp solver/look_ahead.cpp solver/scheme_control.cpp solver/stability.cpp solver/step_bound.cpp
          context/clocks.cpp context/faults.cpp context/parameters.cpp energies/growth_kernels.cpp
          energies/pair_memory.cpp solids/wave_crossing.cpp
          edit/edit_kernels.cpp report/field_kernels.cpp report/reading_kernels.cpp
          state/keyed_rows.cpp state/world_rows.cpp
          time/bounces.cpp time/clock_groups.cpp time/guess_kernels.cpp time/narrowing.cpp time/restitution.cpp
          time/script_legs.cpp time/step_control.cpp adjoint/adjoint_kernels.cpp adjoint/adjoint_solve.cpp solver/refinement.cpp
  USES collision minimizer spec
  PRIVATE Eigen3::Eigen)
target_include_directories(yasps_simulation SYSTEM PRIVATE "${SPECTRA_HEADERS}" "${LBFGSPP_HEADERS}")
# It takes long to compile, and seldom changes.
set_source_files_properties(report/lowest_modes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
