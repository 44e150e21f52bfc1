#pragma once

#include "examine/situation.hpp"
