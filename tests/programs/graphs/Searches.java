// flags: --enable-preview
/** Searches fetch ahead and choose without a branch, and the parts of a flat value are computed together. */
public class Searches {
    static final class Node {
        int key;
        Node left, right;

        static Node of(int from, int to) {
            if (from == to) return null;
            Node node = new Node();
            node.key = (from + to) / 2;
            node.left = of(from, node.key);
            node.right = of(node.key + 1, to);
            return node;
        }
    }

    value record Point(float x, float y, float z) {}

    // final: 2 Prefetch
    static int depthOf(Node node, int key) {
        int depth = 0;
        for (; node != null; depth++) node = key < node.key ? node.left : node.right;
        return depth;
    }

    // final: 2 Prefetch
    static int lowerBound(int[] sorted, int key) {
        int low = 0, high = sorted.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    // final: no Mul, no New
    static void scale(Point[] points, int index, float k) {
        Point point = points[index];
        points[index] = new Point(point.x * k, point.y * k, point.z * k);
    }

    public static void main(String[] args) {
        Node root = Node.of(0, 255);
        int[] sorted = new int[255];
        java.util.Arrays.setAll(sorted, i -> i);
        Point[] points = {new Point(1, 2, 3)};
        for (int i = 0; i < 1000; i++) {
            depthOf(root, i * 37 & 255);
            lowerBound(sorted, i * 37 & 255);
            scale(points, 0, -1);
        }
    }
}
