#include <new>

#include "app/run.h"
#include "engine/base/error.h"

namespace {

std::string advice_for(std::error_code code) {
  if (code == std::errc::no_space_on_device || code == std::errc::file_too_large || code.value() == EDQUOT)
    return "; the disk or quota is full: make room, and go on with --resume";
  if (code == std::errc::permission_denied || code == std::errc::read_only_file_system)
    return "; choose a folder that you can write to";
  if (code == std::errc::resource_unavailable_try_again)
    return "; a thread or process could not start, for want of memory or under a limit";
  return "";
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace yasps;
  const std::variant<Options, ExitStatus> parsed = parse_options(argc, argv);
  if (const auto* status = std::get_if<ExitStatus>(&parsed)) return *status;
  StopSignals signals;
  Console console;
  const auto fail = [&](const std::string& message, ExitStatus status) {
    console.error(message);
    return status;
  };
  try {
    return run(std::get<Options>(parsed), console, signals);
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const ModelError& error) {
    return fail(std::get<Options>(parsed).scene + ": " + error.what(), kBadInput);
  } catch (const SolverError& error) {
    return fail(error.what(), kSolverFailure);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; use coarser meshes or fewer instances", kOtherFailure);
  } catch (const std::system_error& error) {
    return fail(error.what() + advice_for(error.code()), kOtherFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kOtherFailure);
  }
} catch (...) {
  return yasps::kOtherFailure;
}
