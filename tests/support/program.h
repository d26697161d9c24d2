#pragma once

#include <nlohmann/json.hpp>

#include "engine/base/files.h"
#include "engine/base/process.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {

// Runs yasps-sim as a user does.
class Program : public testing::TestWithParam<Backend> {
 protected:
  // Returns the exit status. `shell` is a command in which "$@" is the program with its flags.
  int run(const std::string& yaml, const std::vector<std::string>& flags,
          const std::string& shell = "\"$@\"") {
    write_file_atomically(folder.path() / "scene.yaml", yaml);
    std::vector<std::string> command{"sh",
                                     "-c",
                                     shell + "; echo $?",
                                     "sh",
                                     binary_folder() / "yasps-sim",
                                     folder.path() / "scene.yaml",
                                     "--out",
                                     out,
                                     "--backend",
                                     name_of(GetParam())};
    command.insert(command.end(), flags.begin(), flags.end());
    output = run_process(command).output;
    return std::stoi(output.substr(output.rfind('\n', output.size() - 2) + 1));
  }

  std::vector<nlohmann::json> stats() const {
    std::vector<nlohmann::json> lines;
    std::istringstream stream(read_file(out / "stats.jsonl").value());
    for (std::string line; std::getline(stream, line);) lines.push_back(nlohmann::json::parse(line));
    return lines;
  }
  nlohmann::json summary() const { return nlohmann::json::parse(read_file(out / "summary.json").value()); }

  TemporaryFolder folder;
  std::filesystem::path out = folder.path() / "out";
  std::string output;
  std::string drop =
      text("time: {frames: 30, integrator: implicit_euler}\nbodies:\n", kFloor,
           cube("jelly", 0.2,
                kind("soft") + ", instances: [{translate: [0, 0.11, 0]}, {translate: [1, 1 / 3, 0]}]"));
};

}  // namespace yasps
