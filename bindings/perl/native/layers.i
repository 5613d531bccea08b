// The functions of moxie/layers.h, in the words of typemaps.i.

%handle(MoxieLayer, MoxieLayerFree)
