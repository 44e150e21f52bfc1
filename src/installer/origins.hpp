#pragma once

#include "base/json.hpp"
#include "python/requirement_list.hpp"

// Packages that come from a folder, a file or a repository, and not from an index.

namespace oldflame {

// As installed_packages, but one that `setup.py develop` linked has its project's version and
// metadata too.
std::vector<InstalledPackage> packages_with_linked_metadata(const Interpreter& python);

// Where it was installed from. Nothing for an index or conda. The packaging guide describes the
// record under "Direct URL Data Structure".
std::optional<Listed> installed_from(const InstalledPackage& package);

// The address in such a record, or in pip's report, as a requirement spells it.
std::string address_in_record(const Json& record);

// Installers report an address without its password, and not whether it is editable. This finds
// which of the `known` requirements brought the package of that name from `url`, or gives null.
const Listed* requirement_behind(const std::string& name,
                                 const std::string& url,
                                 const std::vector<Listed>& known);

// The requirement that brings exactly what was reported, as `asked` asks for it.
Listed exactly(const std::string& name, const std::string& url, const Listed& asked);

} // namespace oldflame
