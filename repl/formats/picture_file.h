// Saves a picture in the format that the file's name asks for.
#pragma once

#include "formats/picture.h"

bool picture_check_name(const char *path, Error *error); // that it ends in .svg or .png
bool picture_save(const Picture *picture, const char *path, Error *error);
