package shop;

public class Cart {
    public static int tax() {
        return 1;
    }
}
