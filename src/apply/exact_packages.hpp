#pragma once

#include "installer/installer.hpp"

namespace oldflame {

// Turns what an installer resolved back into requests for exactly that, as the user asked for it:
// with its password, its hashes, its options, editable or not.
class ExactPackages
{
public:
  ExactPackages(const Wanted& asked, std::vector<ResolvedPackage> resolved);

  bool is_done() const;

  // An address that only a package names is found, whole, in that package's metadata.
  Result<> learn_from(const std::vector<InstalledPackage>& unpacked);

  // Some of those that are left, which can be fetched together.
  Wanted next();

private:
  Wanted m_blank;
  std::vector<ResolvedPackage> m_left;
  std::vector<Listed> m_known;
};

} // namespace oldflame
