#include "names/tensorflow/tensorflow.h"

struct tensorflow_api tensorflow;
