/** Square and its user keep their bytes, but a square is no longer a shape. */
class Polygon {}
