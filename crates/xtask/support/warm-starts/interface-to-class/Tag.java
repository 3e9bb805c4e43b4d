/** Anything passes for an interface, but not for a class. */
class Tag {}

class Label {}
