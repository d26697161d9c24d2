#pragma once

#include <dlfcn.h>
#include <link.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace yasps {

// A library that is opened at run time, and stays open while any copy of this lives.
class SharedLibrary {
 public:
  // Throws std::runtime_error with the loader's message.
  explicit SharedLibrary(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) throw std::runtime_error(dlerror());
    handle_.reset(handle, dlclose);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(handle_.get(), name);
    if (address == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(address);
  }

  // The file that the loader took.
  std::string path() const {
    link_map* entry = nullptr;
    if (dlinfo(handle_.get(), RTLD_DI_LINKMAP, &entry) != 0) throw std::runtime_error(dlerror());
    return entry->l_name;
  }

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace yasps
