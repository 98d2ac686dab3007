#include "engine/cutline.h"

int main(int count, char **arguments) { return cutline_main(count, arguments); }
