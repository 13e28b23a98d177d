// Whose a Java frame is, however the program is packed.
#include "blaming.hpp"
#include "building.hpp"

namespace {

using Packaging = Jvms;

void expect_blame(const json& pin, const std::string& own_module, const std::string& library_module) {
  EXPECT_EQ(pin["blame"]["function"], "com.example.billing.Invoices.send") << pin;
  EXPECT_EQ(pin["blame"]["origin"], "own");
  EXPECT_EQ(pin["blame"]["module"], own_module);
  EXPECT_EQ(pin["pinned_by"]["function"], "org.vendor.Driver.execute");
  EXPECT_EQ(pin["pinned_by"]["origin"], "library");
  EXPECT_EQ(pin["pinned_by"]["module"], library_module);
}

TEST_F(Packaging, TheUsersCodeIsToldFromLibrariesWithNoFlag) {
  const std::string all = scratch / "all";
  const std::string own = scratch / "own classes";
  compile_folder("packaged", all);
  std::filesystem::create_directory(own);
  std::filesystem::copy(all + "/com", own + "/com", std::filesystem::copy_options::recursive);
  const std::string driver = make_jar(scratch / "driver-2.jar", all, {"org/vendor"});
  const std::string app = make_jar(scratch / "app.jar", all, {"com/example/app"});
  const std::string billing = make_jar(scratch / "billing.jar", all, {"com/example/billing"});
  const std::string shaded =
      make_jar(scratch / "shaded.jar", all, {"com", "org/vendor"}, {"--main-class", "com.example.app.Main"});
  const auto record = [&](const Words& arguments, const Words& options = {}) {
    return std::make_unique<Recorded>(kLongWaitsOnly + Words{"--events", "pinned"} + options,
                                      Words{home_of(21) + "/bin/java"} + arguments);
  };
  const auto pin_of = [&](const Words& arguments) { return record(arguments)->trace().of_thread("request"); };

  expect_blame(pin_of({"-cp", own + ":" + driver, "com.example.app.Main"}), own, "driver-2.jar");
  expect_blame(pin_of({"-XX:+UseZGC", "-cp", app + ":" + billing + ":" + driver, "com.example.app.Main"}),
               "billing.jar", "driver-2.jar");
  expect_blame(pin_of({agent("21"), "-jar", shaded}), "shaded.jar", "shaded.jar");
  const std::string nested = "jar:file:/srv/app.jar!/BOOT-INF/";
  expect_blame(pin_of({"-cp", all, "org.springframework.boot.loader.NestedLauncher", all,
                       nested + "classes!/", nested + "lib/billing.jar!/", nested + "lib/driver-2.jar!/"}),
               "billing.jar", "driver-2.jar");

  const auto overridden = record({"-jar", shaded}, {"--own", "org.vendor", "--own", "misspelt"});
  EXPECT_EQ(overridden->trace().of_thread("request")["blame"]["function"], "org.vendor.Driver.execute");
  EXPECT_THAT(overridden->recorder().err(), HasSubstr("--own misspelt matched no frame"));
  EXPECT_EQ(overridden->report({"--own", "COM.example.*"})["sites"].at(0)["function"],
            "com.example.billing.Invoices.send");
}

}  // namespace
