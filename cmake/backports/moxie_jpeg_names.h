// Debian's patchelf cannot rename symbols, so those of libjpeg keep their names.
