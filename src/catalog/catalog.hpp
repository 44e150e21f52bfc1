#pragma once

#include "base/system.hpp"
#include "base/version.hpp"
#include "binary/code.hpp"

#include <map>

// The typed view of data/. docs/catalog.md describes each table.

namespace oldflame {

// From strongest to weakest.
enum class Evidence
{
  measured,
  documented,
  reported,
  inferred
};

std::string_view evidence_id(Evidence evidence);

struct Provenance
{
  Evidence evidence = Evidence::inferred;
  std::string source;
};

template <typename T>
struct Range
{
  T first;
  T last;

  bool
  includes(const T& value) const
  {
    return first <= value && value <= last;
  }
};

// Minor versions of Python, ascending.
using Pythons = std::vector<Version>;

// "3.8 to 3.11".
std::string describe(const Pythons& pythons);

// ---- Cards and drivers ----

struct GpuModel
{
  uint16_t pci_id = 0;
  std::string chip;
  Arch arch;
  bool notebook = false;
  bool small_memory = false;
  bool stray = false; // named after a retail card that has another chip
  Strings names;
};

struct Family
{
  Range<Arch> archs;
  std::string name;
};

struct DriverBranch
{
  Range<Arch> archs;
  Os os;
  VersionSpec os_version;
  bool notebook_only;
  std::string brand;
  Version newest;
  std::optional<uint32_t> dropped_in;
  std::string cards; // "notebook Kepler cards"
  Provenance provenance;

  bool
  supports(const Version& driver) const
  {
    return !dropped_in || driver.part(0) < *dropped_in;
  }
};

struct OldSystem
{
  std::string id;
  std::string name;
  Os os;
  VersionSpec os_version;
  Version stands_for;
  Version max_python;
  Version max_cuda;
  Provenance provenance;
};

struct Toolkit
{
  Version version; // the newest of its series
  Version series;
  Range<Arch> archs;
  Version ptx_isa;
  Version driver_linux; // the oldest drivers that load its cubins
  Version driver_windows;
  uint32_t branch; // the driver branch that it came with, which compiles its PTX
  int cxx;         // the newest C++ standard that its nvcc takes
  bool zstd;
  bool whole_major; // those drivers also load the cubins of later series of its major version
  Provenance provenance;

  const Version&
  min_driver(Os os) const
  {
    return os == Os::windows ? driver_windows : driver_linux;
  }
};

struct CudnnSupport
{
  VersionSpec version;
  VersionSpec cuda;
  Arch min_arch;
  Provenance provenance;
};

struct CudnnChoice
{
  Version version;
  VersionSpec cuda;
  VersionSpec torch;
  std::optional<Os> os;
  Provenance provenance;
};

// ---- PyTorch ----

struct Release
{
  Version torch;
  std::map<std::string, Version> companions; // by package name
  Provenance provenance;
};

enum class Channel
{
  official,
  conda_forge,
  community,
  index, // the user's own, which is not in data/
};

struct IndexFile
{
  std::string path; // under the binary's `link`
  std::string sha256;
};

// One release for one CUDA and one system.
struct Binary
{
  Channel channel;
  Version torch;
  Version cuda;
  Os os;
  Pythons pythons;
  std::vector<Code> code; // what each of its containers holds
  std::optional<Version> cudnn;
  std::optional<Version> glibc;
  std::string cpu;    // a processor feature that it needs
  bool is_default;    // what plain `pip install torch` brings
  std::string folder; // where in the official index, if not at its top
  std::string publisher;
  std::string link;
  std::string note;
  Provenance provenance;
  std::map<std::string, IndexFile> files = {}; // in an index: its wheel and companions, by package
  std::optional<Version> msvcp = {};           // on Windows, the oldest msvcp140.dll that loads it

  // "cu118" if the official index's file is torch 2.3.1+cu118, and empty if it has no label. The
  // copy that plain `pip install torch` brings never has one.
  std::string local_label = {};
};

struct SourceSeries
{
  Version torch;
  Range<Version> cuda;
  Pythons pythons;
  Version min_cudnn;
  int cxx;
  std::vector<Arch> built_for; // dropped architectures for which someone reported a working build
  Provenance provenance;
};

// A version of another package that a release needs but does not ask for.
struct Pin
{
  VersionSpec torch;
  std::optional<Os> os;
  std::string without_cpu; // it holds only on a processor that is known to lack this feature
  std::string package;
  VersionSpec version;
  bool install; // otherwise the package is only held back, if something else brings it
  Provenance provenance;

  // `cpu_features` is nothing for an unknown processor.
  bool applies(const Version& release, Os system, const std::optional<Strings>& cpu_features) const;
};

// A fault of some binaries. `torch`, `channel` and `os` say which have it. `cpu` and `glibc` say on
// which machines it shows; with neither, it can show on any.
struct Defect
{
  VersionSpec torch;
  std::optional<Channel> channel;
  std::optional<Os> os;
  std::string cpu; // it shows on a processor without this feature
  VersionSpec glibc;
  bool fatal;       // where it shows, the binary does not load; otherwise that is only a risk
  std::string text; // continues "This binary "
  Provenance provenance;

  bool affects(const Binary& binary) const;
};

// What belongs to a PyTorch in an environment. Package names are in their normal form.
struct PackageNames
{
  Strings pytorch;          // PyTorch itself, under pip and conda
  Strings companions;       // packages that are built for one release
  Strings library_prefixes; // of packages that come along as its libraries
  Strings library_folders;  // beside its folder in site-packages, with device code that it loads

  bool is_library(std::string_view package) const;
};

// ---- Device code ----

enum class Role
{
  pytorch,
  arch_list,
  essential,
  optional,
  other
};

struct LibraryKind
{
  Strings files;
  std::string layer;
  Role role = Role::other;
  std::string without;             // what to do, or what is lost, when it has no code for the card
  bool is_for_newer_cards = false; // PyTorch does not call it on a card that it has no code for
};

struct Trap
{
  std::string kernel;
  std::string why;
  Provenance provenance;
};

struct RetargetRules
{
  Arch from;
  Arch to;
  uint64_t registers_per_thread = 0;
  uint64_t registers_per_block = 0;
  uint64_t register_unit = 1;
  uint64_t shared_memory_per_block = 0;
  std::vector<Trap> traps;
  Provenance provenance;
};

// What decides which drivers a card can have.
struct CardTraits
{
  Arch arch;
  bool notebook = false;
  std::string_view name;
};

struct Catalog
{
  std::vector<GpuModel> gpus; // by PCI id
  std::vector<Family> families;
  std::vector<DriverBranch> branches;
  std::vector<OldSystem> systems;
  std::vector<Toolkit> toolkits; // ascending
  std::vector<CudnnSupport> cudnn_support;
  std::vector<CudnnChoice> cudnn_for_builds;
  std::vector<Release> releases; // ascending
  std::vector<Binary> binaries;
  std::vector<SourceSeries> sources;
  std::vector<Pin> pins;
  std::vector<Defect> defects;
  std::vector<LibraryKind> libraries;
  RetargetRules retarget;
  std::string official_index;
  PackageNames packages;
  Arch oldest_for_compile; // on older cards torch.compile has to be off

  // Those that return a pointer return null for "unknown".
  const GpuModel* gpu(uint16_t pci_id) const;
  const Toolkit* toolkit(const Version& cuda) const;
  const Release* release(const Version& torch) const;
  const SourceSeries* source(const Version& torch) const;
  const CudnnSupport* cudnn(const Version& version, const Version& cuda) const;
  const DriverBranch*
  branch(const CardTraits& card, Os os, const std::optional<Version>& os_version) const;
  const OldSystem* old_system(Os os, const std::optional<Version>& os_version) const;

  // The cuDNN that a build from source takes, which is one that can be fetched for it. Nothing if
  // none serves the card.
  std::optional<Version>
  cudnn_for_build(const Version& torch, const Version& cuda, Os os, Arch card) const;

  // The newest official wheel with code for the card, if later releases have dropped it. Null if
  // the newest release still serves the card, or if none ever did.
  const Binary* last_official(Arch arch, Os os) const;

  // How many releases lie from one to the other. One that is not listed counts as the next that is.
  ptrdiff_t releases_apart(const Version& one, const Version& other) const;

  // "Kepler", or empty.
  std::string_view family(Arch arch) const;

  // The oldest card that any release can be built for, with a toolkit that it accepts.
  Arch oldest_arch() const;

  const LibraryKind& library(std::string_view file_name) const;
  DriverAbilities abilities(const Version& driver, Os os) const;

  // The names that --with takes.
  Strings companion_names() const;
};

// Whether `driver` is `minimum` or newer. A bare branch, like 470, stands for its last release.
bool driver_at_least(const Version& driver, const Version& minimum);

// "cu118" for 11.8.
std::string cuda_label(const Version& cuda);

} // namespace oldflame
