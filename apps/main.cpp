#include <CLI/CLI.hpp>

#include "atmosphere/command.hpp"
#include "catalogue.hpp"
#include "info.hpp"
#include "inspect.hpp"
#include "squall/runtime/system.hpp"
#include "vortex/summary.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a mistake in the options below can throw
  using namespace squall;
  CLI::App app("Scientific kernels at the hardware's limit", "squall");
  app.set_version_flag("--version", std::string(version()));
  bool as_json = false;
  bool clears = false;
  std::string path;

  CLI::App* info = app.add_subcommand("info", "Show the devices, compilers and cache that Squall finds");
  info->add_flag("--json", as_json, "Report as JSON");
  info->callback([&] { apps::print_info(as_json); });

  CLI::App* cache = app.add_subcommand("cache", "Show the cache of compiled kernels");
  cache->add_flag("--clear", clears, "Empty it first");
  cache->add_flag("--json", as_json, "Report as JSON");
  cache->callback([&] {
    if (clears) apps::clear_cache();
    apps::print_cache(as_json);
  });

  CLI::App* inspect = app.add_subcommand("inspect", "Show what a mesh or Vortex file holds");
  inspect->add_option("file", path, "An ICON, MPAS, UGRID or Vortex file")->required();
  inspect->add_flag("--json", as_json, "Report as JSON");
  inspect->callback([&] { (vortex::is_vortex_file(path) ? apps::inspect_vortex : apps::inspect_mesh)(path, as_json); });

  atmosphere::add_command(app);
  bench::add_command(app);
  app.require_subcommand(1);
  return bench::run_command_line(app, argc, argv);
}
