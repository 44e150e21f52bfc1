#pragma once

#include "explain/explain.hpp"
