#include "../settings.h"

float amplified(float value, settings how);
