#include <new>

#include "app/run.h"
#include "engine/base/error.h"

int main(int argc, char** argv) try {
  using namespace yasps;
  const std::variant<Options, ExitStatus> parsed = parse_options(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  Console console;
  const auto fail = [&](const std::string& message, ExitStatus status) {
    console.error(message);
    return status;
  };
  try {
    return run(std::get<Options>(parsed), console);
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const ModelError& error) {
    return fail(std::get<Options>(parsed).scene + ": " + error.what(), kBadInput);
  } catch (const SolverError& error) {
    return fail(error.what(), kSolverFailure);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; use coarser meshes or fewer instances", kOtherFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kOtherFailure);
  }
} catch (...) {
  return yasps::kOtherFailure;
}
